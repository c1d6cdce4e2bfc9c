use shop_api::payments::{Handlers, MakeInput, MakeOutput};
use shop_api::runtime::{Context, Problem};

impl Handlers for crate::App {
    async fn make(&self, _: Context, input: MakeInput) -> Result<MakeOutput, Problem> {
        Ok(MakeOutput { paid: input.cents })
    }
}
