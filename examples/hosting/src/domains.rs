//! Domains: a read that needs no token, and a purchase that leaves a receipt.

use hosting_api::domains::{
    CheckInput, CheckOutput, Domain, Ending, Handlers, Offer, RegisterError, RegisterInput,
    SearchInput, SearchOutput,
};
use hosting_api::runtime::{Context, Problem};

use crate::{App, pricing};

const ENDINGS: [Ending; 3] = [Ending::Com, Ending::Dev, Ending::Org];

impl Handlers for App {
    async fn search(&self, _: Context, input: SearchInput) -> Result<SearchOutput, Problem> {
        let registered = self.database.registered()?;
        let offer = |ending: &Ending| {
            let name = format!("{}.{ending}", input.query);
            Offer {
                available: !registered.contains(&name),
                price: pricing::domain_price(&name),
                name,
            }
        };
        let endings = input.endings.as_deref().unwrap_or(&ENDINGS);
        let domains = endings.iter().map(offer).collect();
        Ok(SearchOutput { domains })
    }

    /// An immediate call never runs twice for one key, so this needs no guard against a repeat.
    async fn check(&self, _: Context, input: CheckInput) -> Result<CheckOutput, Problem> {
        let available = !self.database.registered()?.contains(&input.name);
        Ok(CheckOutput { available })
    }

    async fn register(
        &self,
        context: Context,
        input: RegisterInput,
    ) -> Result<Domain, RegisterError> {
        let RegisterInput { name, service_id } = input;
        if !self.database.register(&context, &name, &service_id)? {
            return Err(RegisterError::NameTaken);
        }
        context.log(format!("Bought {name} for {} credits.", context.price()));
        Ok(Domain { name, service_id })
    }
}
