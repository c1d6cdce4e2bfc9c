//! Whose tasks start next: those of the tenant that has the fewest at work, and within it of the
//! caller that has. Equals take turns.

use std::collections::HashMap;

use crate::store::{Due, Owner, Run, Stored};

/// Who was served last: among the tenants, and among the callers of each.
#[derive(Default)]
pub(super) struct Shares(HashMap<Option<String>, String>);

type Loads<'a> = HashMap<&'a str, usize>;

impl Shares {
    /// At most `room` queued tasks, beside the `busy` ones. It may find fewer than there are.
    pub async fn next(
        &mut self,
        due: &Due<'_>,
        room: usize,
        busy: &[(String, Owner)],
    ) -> Stored<Vec<Run>> {
        // A task is busy a moment before it leaves its queue.
        let is_new = |task: &Run| !busy.iter().any(|it| it.0 == task.id);
        let mut tasks = due.oldest(room.saturating_add(busy.len() + 1)).await?;
        tasks.retain(is_new);
        if tasks.len() <= room {
            self.0.clear();
            return Ok(tasks);
        }
        tasks.clear();
        let owners = || busy.iter().map(|it| &it.1);
        let by_tenant = loads(owners().map(Owner::column));
        for (tenant, room) in self.divide(due, None, room, &by_tenant).await? {
            let callers = owners().filter(|it| it.column() == tenant);
            let by_caller = loads(callers.map(|it| it.name.as_str()));
            for (name, room) in self.divide(due, Some(&tenant), room, &by_caller).await? {
                let limit = room + by_caller.get(&*name).unwrap_or(&0);
                let own = due.oldest_of(&tenant, &name, limit).await?;
                tasks.extend(own.into_iter().filter(is_new).take(room));
            }
        }
        Ok(tasks)
    }

    /// Shares `room` out among the tenants that wait, or among the callers of one.
    async fn divide(
        &mut self,
        due: &Due<'_>,
        tenant: Option<&str>,
        room: usize,
        loads: &Loads<'_>,
    ) -> Stored<Vec<(String, usize)>> {
        let level = tenant.map(str::to_owned);
        let (mut parties, mut idle) = (Vec::<(String, usize)>::new(), 0);
        let mut after = self.0.get(&level).cloned();
        // Once round, from the last that was served, or until enough have nothing at work.
        while idle < room {
            match due.next_party(tenant, after.as_deref()).await? {
                None if after.take().is_some() => {}
                Some(name) if !parties.iter().any(|it| it.0 == name) => {
                    idle += usize::from(!loads.contains_key(&*name));
                    after = Some(name.clone());
                    parties.push((name, 0));
                }
                _ => break,
            }
        }
        for _ in 0..room {
            let load =
                |(name, given): &&mut (String, usize)| given + loads.get(&**name).unwrap_or(&0);
            if let Some((name, given)) = parties.iter_mut().min_by_key(load) {
                *given += 1;
                self.0.insert(level.clone(), name.clone());
            }
        }
        parties.retain(|it| it.1 > 0);
        Ok(parties)
    }
}

fn loads<'a>(parties: impl Iterator<Item = &'a str>) -> Loads<'a> {
    let mut loads = Loads::new();
    parties.for_each(|it| *loads.entry(it).or_default() += 1);
    loads
}
