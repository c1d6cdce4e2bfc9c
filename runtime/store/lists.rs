//! The rows of a list in their order, by time and then by id, neither of which ever changes.

use super::error::Stored;
use super::handle::Store;
use super::owner::Owner;
use super::sql::{Cell, Dialect, Row, Statement, ToCell, sought};
use super::time::Time;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum List {
    Tasks,
    Plans,
    Approvals,
    Receipts,
    Spending,
}

/// A place between two rows.
#[derive(Clone)]
pub(crate) struct Cursor(Time, String);

impl Cursor {
    pub fn parse(text: &str) -> Option<Self> {
        let (time, id) = text.split_once('.')?;
        Some(Self(Time(time.parse().ok()?), sought(id)))
    }

    pub fn text(&self) -> String {
        format!("{}.{}", self.0.0, self.1)
    }

    /// Between the rows of this time and the earlier ones. It names no row.
    pub fn at(time: Time) -> Self {
        Self(time, String::new())
    }
}

#[derive(Clone)]
pub(crate) struct Filter {
    pub list: List,
    pub id: Option<String>,
    pub caller: Option<String>,
    /// The ids of one operation, or none. Plans are not filtered by these, nor by their status.
    pub operations: Vec<String>,
    pub status: Option<String>,
    pub since: Option<Time>,
    /// The first time that is left out.
    pub until: Option<Time>,
    pub after: Option<Cursor>,
}

/// As much of a row as says who may see it. A plan has no operation and no price.
pub(crate) struct Heading {
    pub id: String,
    pub time: Time,
    pub owner: Owner,
    pub operation: String,
    pub price: u64,
    /// How many calls it stands for.
    pub calls: u64,
}

impl Heading {
    fn read(row: &Row) -> Stored<Self> {
        Ok(Self {
            id: row.get("id")?,
            time: row.get("created_at")?,
            owner: Owner::read(row, "caller")?,
            operation: row.get("operation")?,
            price: row.get("price")?,
            calls: row.get("calls")?,
        })
    }

    pub fn cursor(&self) -> Cursor {
        Cursor(self.time, self.id.clone())
    }
}

impl List {
    /// Its table, the columns of a heading that differ, and the rows that are in the list.
    fn source(self) -> (&'static str, &'static str, &'static str) {
        const OF_A_CALL: &str = "operation, price, CAST(1 AS BIGINT) AS calls";
        const OF_A_PLAN: &str =
            "CAST('' AS TEXT) AS operation, CAST(0 AS BIGINT) AS price, CAST(0 AS BIGINT) AS calls";
        match self {
            Self::Tasks => ("opgen_runs", OF_A_CALL, "durable = 1 AND id <> '' AND"),
            Self::Plans => ("opgen_plans", OF_A_PLAN, ""),
            Self::Approvals => ("opgen_approvals", OF_A_CALL, "id <> '' AND"),
            Self::Receipts => ("opgen_receipts", OF_A_CALL, ""),
            Self::Spending => ("opgen_spending", "operation, price, calls", "calls > 0 AND"),
        }
    }

    /// Every word that its column `status` can hold.
    fn statuses(self) -> &'static [&'static str] {
        match self {
            Self::Tasks => &[
                "queued",
                "running",
                "awaiting_approval",
                "succeeded",
                "failed",
                "cancelled",
            ],
            Self::Approvals => &["pending", "approved", "denied", "used", "closed"],
            Self::Receipts => &["succeeded", "failed", "unknown", "never", "corrected"],
            Self::Plans | Self::Spending => &[],
        }
    }
}

/// The values of a statement that is put together.
#[derive(Default)]
struct Values(Vec<Cell>);

impl Values {
    /// Gives its placeholder.
    fn add(&mut self, value: impl ToCell) -> String {
        self.0.push(value.cell());
        format!("${}", self.0.len())
    }
}

impl Filter {
    /// Whoever works through the inbox begins with the call that has waited longest.
    pub fn is_oldest_first(&self) -> bool {
        (self.list, self.status.as_deref()) == (List::Approvals, Some("pending"))
    }

    /// Conditions that each keep to one stretch of an index.
    fn by_status(&self, now: Time, values: &mut Values) -> Vec<String> {
        let is = |status: &str| format!(" AND status = '{status}'");
        match (self.list, self.status.as_deref()) {
            (List::Plans | List::Spending, _) => vec![String::new()],
            (List::Tasks, Some("unknown")) => {
                vec![is("failed") + " AND uncertain = 1 AND ended_at IS NOT NULL"]
            }
            (List::Approvals, Some(open @ ("pending" | "approved"))) => {
                vec![format!("{} AND expires_at > {}", is(open), values.add(now))]
            }
            (List::Approvals, Some("closed")) => ["closed", "pending", "approved"].map(is).into(),
            (list, wanted) => {
                let all = list.statuses().iter().copied();
                let own = all.clone().find(|it| Some(*it) == wanted);
                all.filter(|it| own.is_none_or(|own| own == *it))
                    .map(is)
                    .collect()
            }
        }
    }

    fn by_time(&self, values: &mut Values) -> String {
        let since = self.since.unwrap_or(Time(i64::MIN));
        let until = self.until.unwrap_or(Time(i64::MAX));
        let after = self.after.clone();
        let (Cursor(time, id), onwards, end) = match self.is_oldest_first() {
            true => {
                let start = after
                    .filter(|it| it.0 >= since)
                    .unwrap_or(Cursor::at(since));
                (start, ">", format!("< {}", values.add(until)))
            }
            false => {
                let start = after.filter(|it| it.0 < until).unwrap_or(Cursor::at(until));
                (start, "<", format!(">= {}", values.add(since)))
            }
        };
        let (time, id) = (values.add(time), values.add(id));
        format!("(created_at, id) {onwards} ({time}, {id}) AND created_at {end}")
    }

    fn by_operation(&self) -> bool {
        !self.operations.is_empty() && self.list != List::Plans
    }

    /// How the name of the index for these filters ends. None stands for the primary key.
    fn index(&self) -> Option<&'static str> {
        match (self.list, self.caller.is_some(), self.by_operation()) {
            _ if self.id.is_some() => None,
            (List::Tasks, ..) if self.status.as_deref() == Some("unknown") => Some("unknown"),
            (List::Spending, false, false) => None,
            (_, false, false) => Some("listed"),
            (_, true, false) => Some("by_caller"),
            (_, false, true) => Some("by_operation"),
            (_, true, true) => Some("by_both"),
        }
    }

    /// Merges the first rows of each status under each of the operation's ids.
    fn statement(&self, dialect: &Dialect, tenant: &str, now: Time, limit: usize) -> Statement {
        let mut values = Values::default();
        let ((table, columns, listed), tenant) = (self.list.source(), values.add(tenant));
        let index = self.index().filter(|_| dialect.needs_index_named);
        let index = index.map_or(String::new(), |it| format!("INDEXED BY {table}_{it}"));
        let mut select = format!(
            "SELECT id, created_at, tenant, caller, {columns} FROM {table} {index}
             WHERE {listed} tenant = {tenant} AND {}",
            self.by_time(&mut values)
        );
        for (column, value) in [("id", &self.id), ("caller", &self.caller)] {
            if let Some(value) = value {
                select += &format!(" AND {column} = {}", values.add(sought(value)));
            }
        }
        let operations = match self.by_operation() {
            false => vec![String::new()],
            true => (self.operations.iter())
                .map(|it| format!(" AND operation = {}", values.add(sought(it))))
                .collect(),
        };
        let way = if self.is_oldest_first() {
            "ASC"
        } else {
            "DESC"
        };
        let first = format!(
            "ORDER BY created_at {way}, id {way} LIMIT {}",
            values.add(limit as u64)
        );
        let mut parts = Vec::new();
        for status in self.by_status(now, &mut values) {
            for operation in &operations {
                parts.push(format!(
                    "SELECT * FROM ({select}{operation}{status} {first}) part"
                ));
            }
        }
        Statement {
            text: format!("{} {first}", parts.join(" UNION ALL ")).into(),
            values: values.0,
        }
    }
}

impl Store {
    /// The next rows of the tenant of `viewer`.
    pub async fn headings(
        &self,
        viewer: &Owner,
        filter: &Filter,
        limit: usize,
    ) -> Stored<Vec<Heading>> {
        let select = filter.statement(self.dialect(), viewer.column(), self.now(), limit);
        self.all(select, Heading::read).await
    }
}
