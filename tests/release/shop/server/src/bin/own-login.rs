use shop_api::runtime::{Authenticator, Caller, CallerKind, Credentials, Problem};

struct Login;

impl Authenticator for Login {
    async fn authenticate(&self, _: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        self.lookup("ada").await
    }

    async fn lookup(&self, name: &str) -> Result<Option<Caller>, Problem> {
        Ok(Some(
            Caller::new(name, CallerKind::Agent).with_scopes(["pay"]),
        ))
    }
}

fn main() -> std::process::ExitCode {
    let service = shop_api::service(shop_server::App::default());
    service.authenticator(Login).main()
}
