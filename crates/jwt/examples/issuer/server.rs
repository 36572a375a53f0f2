//! The issuer's routes. It gives a token to whoever asks: a real one authenticates first.

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use modlane_jwt::Issuer;
use modlane_jwt::jsonwebtoken::errors::Result;
use modlane_jwt::jsonwebtoken::get_current_timestamp;
use modlane_jwt::jsonwebtoken::jwk::{Jwk, JwkSet};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const LIFETIME_SECONDS: u64 = 300;

#[derive(Serialize)]
pub struct Claims {
    sub: String,
    iat: u64,
    exp: u64,
}

/// Whatever makes the tokens. benches/service runs these routes on another library too.
pub trait Encode: Send + Sync + 'static {
    fn token(&self, claims: &Claims) -> impl Future<Output = Result<String>> + Send;
}

impl Encode for Issuer {
    async fn token(&self, claims: &Claims) -> Result<String> {
        self.issue(claims).await
    }
}

pub fn routes<E: Encode>(jwk: Jwk, encoder: E) -> Router {
    let jwks = Json(JwkSet { keys: vec![jwk] });
    Router::new()
        .route("/token", get(token::<E>).post(token::<E>))
        .route("/.well-known/jwks.json", get(async move || jwks))
        .with_state(Arc::new(encoder))
}

#[derive(Deserialize)]
struct Request {
    sub: Option<String>,
}

async fn token<E: Encode>(
    State(encoder): State<Arc<E>>,
    Query(request): Query<Request>,
) -> std::result::Result<String, StatusCode> {
    let (sub, now) = (request.sub.unwrap_or("anonymous".into()), get_current_timestamp());
    let claims = Claims { sub, iat: now, exp: now + LIFETIME_SECONDS };
    encoder.token(&claims).await.map_err(|error| {
        eprintln!("cannot issue a token: {error}");
        StatusCode::INTERNAL_SERVER_ERROR
    })
}
