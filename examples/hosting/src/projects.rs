//! Projects: declared errors, pages, and a patch that tells null from absent.

use hosting_api::projects::{
    CreateError, CreateInput, DeleteInput, GetInput, Handlers, ListInput, ListOutput,
    SetBudgetInput, UpdateError, UpdateInput,
};
use hosting_api::runtime::{Context, Problem};
use hosting_api::types::{Project, Region};

use crate::App;

impl Handlers for App {
    async fn create(&self, context: Context, input: CreateInput) -> Result<Project, CreateError> {
        self.database.write(&context, |data| {
            if data.projects.iter().any(|other| other.name == input.name) {
                return Err(CreateError::NameTaken);
            }
            let project = Project {
                id: data.new_id('p'),
                name: input.name,
                region: input.region.unwrap_or(Region::UsEast),
                budget: input.budget.unwrap_or(200),
                description: input.description,
            };
            data.projects.push(project.clone());
            Ok(project)
        })
    }

    /// The cursor is the name that a page starts at, so it outlives a deleted project.
    async fn list(&self, context: Context, input: ListInput) -> Result<ListOutput, Problem> {
        let start = input.cursor.unwrap_or_default();
        let limit = input.limit.unwrap_or(20) as usize;

        let mut projects = self.database.read(&context)?.projects;
        projects.retain(|project| project.name >= start);
        projects.sort_by(|a, b| a.name.cmp(&b.name));
        let next = projects.get(limit).map(|project| project.name.clone());
        projects.truncate(limit);
        Ok(ListOutput { projects, next })
    }

    async fn get(&self, context: Context, input: GetInput) -> Result<Project, Problem> {
        self.database
            .read(&context)?
            .project(&input.project_id)
            .cloned()
    }

    async fn update(&self, context: Context, input: UpdateInput) -> Result<Project, UpdateError> {
        self.database.write(&context, |data| {
            let id = &input.project_id;
            if let Some(name) = input.name {
                let mut others = data.projects.iter().filter(|other| other.id != *id);
                if others.any(|other| other.name == name) {
                    return Err(UpdateError::NameTaken);
                }
                data.project(id)?.name = name;
            }
            let project = data.project(id)?;
            input.description.apply_to(&mut project.description);
            Ok(project.clone())
        })
    }

    async fn set_budget(
        &self,
        context: Context,
        input: SetBudgetInput,
    ) -> Result<Project, Problem> {
        self.database.write(&context, |data| {
            let project = data.project(&input.project_id)?;
            project.budget = input.budget;
            Ok(project.clone())
        })
    }

    async fn delete(&self, context: Context, input: DeleteInput) -> Result<(), Problem> {
        self.database.write(&context, |data| {
            let id = data.project(&input.project_id)?.id.clone();
            data.projects.retain(|project| project.id != id);
            data.remove_services(|service| service.project_id == id);
            Ok(())
        })
    }
}
