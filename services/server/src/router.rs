//! Admits each call and hands it to its service.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;

use glovebox_wire::rpc::attestation_server::AttestationServer;
use glovebox_wire::rpc::evaluator_server::EvaluatorServer;
use glovebox_wire::rpc::{DESCRIPTORS, MAX_CHUNK_BYTES};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{Request, Response};
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service};
use tonic::server::NamedService;
use tonic_health::ServingStatus;
use tonic_health::server::{HealthReporter, health_reporter};

use crate::attestation::AttestationService;
use crate::connection::Connection;
use crate::evaluator::EvaluatorService;
use crate::state::{Phase, State, stopping};
use crate::{Frame, Limit, pools, rooms};

/// Every request but a chunk fits in this.
pub(crate) const SMALL_MESSAGE: usize = 4 << 10;
/// A chunk's field number and length take four bytes.
pub(crate) const CHUNK_MESSAGE: usize = MAX_CHUNK_BYTES + 4;

type Handler = Box<dyn Fn(Request<Incoming>) -> BoxFuture<Response<Body>, Infallible> + Send + Sync>;

#[derive(PartialEq)]
pub(crate) enum Access {
    /// Answered whatever the load, and while the server stops.
    Always,
    Anyone,
    Tenants,
}

pub(crate) struct Route {
    service: &'static str,
    prefix: String,
    access: Access,
    handler: Handler,
    memory: u64,
}

impl Route {
    /// For the service's methods whose names start with `method`.
    pub(crate) fn new<S>(service: S, method: &str, access: Access) -> Self
    where
        S: Service<Request<Incoming>, Response = Response<Body>, Error = Infallible, Future: Send + 'static>,
        S: NamedService + Clone + Send + Sync + 'static,
    {
        let handler: Handler = Box::new(move |request| Box::pin(service.clone().call(request)));
        Self { service: S::NAME, prefix: format!("/{}/{method}", S::NAME), access, handler, memory: 0 }
    }

    /// For unary calls with large messages: each takes this much from the budget before it is read, and
    /// keeps its connection from being idle.
    pub(crate) fn costing(self, memory: u64) -> Self {
        Self { memory, ..self }
    }
}

/// The services of `fhe-server`. The first route that matches a call gets it.
fn own_routes(state: &Arc<State>) -> Vec<Route> {
    let evaluator = EvaluatorServer::new(EvaluatorService(state.clone()));
    let run = evaluator.clone().max_decoding_message_size(CHUNK_MESSAGE);
    let attestation = AttestationServer::new(AttestationService::new(state.clone()));
    let mut routes = vec![
        Route::new(run, "Run", Access::Tenants),
        Route::new(evaluator.max_decoding_message_size(SMALL_MESSAGE), "", Access::Tenants),
        Route::new(attestation.max_decoding_message_size(SMALL_MESSAGE), "", Access::Anyone),
    ];
    routes.extend(rooms::routes(state));
    routes.extend(pools::routes(state));
    routes
}

pub(crate) struct Router {
    state: Arc<State>,
    routes: Vec<Route>,
    health: HealthReporter,
}

impl Router {
    pub(crate) fn new(state: Arc<State>) -> Self {
        let mut routes = match &state.mount {
            Some(mount) => vec![(mount.route)(Frame(state.clone()))],
            None => own_routes(&state),
        };
        let (reporter, health) = health_reporter();
        routes.push(Route::new(health.max_decoding_message_size(SMALL_MESSAGE), "", Access::Always));
        let services = BTreeSet::from_iter(routes.iter().map(|route| route.service));
        let reflection = |own_name| {
            let builder = tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
            services.iter().chain([&own_name]).fold(builder, |builder, name| builder.with_service_name(*name))
        };
        let built_in = "the descriptors are compiled in";
        let v1 = reflection("grpc.reflection.v1.ServerReflection").build_v1().expect(built_in);
        let v1alpha = reflection("grpc.reflection.v1alpha.ServerReflection").build_v1alpha().expect(built_in);
        routes.push(Route::new(v1.max_decoding_message_size(SMALL_MESSAGE), "", Access::Anyone));
        routes.push(Route::new(v1alpha.max_decoding_message_size(SMALL_MESSAGE), "", Access::Anyone));
        Self { state, routes, health: reporter }
    }

    pub(crate) async fn report_health(&self, status: ServingStatus) {
        let services =
            self.routes.iter().map(|route| route.service).filter(|name| !name.starts_with("grpc."));
        for service in BTreeSet::from_iter(services.chain([""])) {
            self.health.set_service_status(service, status).await;
        }
    }

    pub(crate) async fn answer(
        self: Arc<Self>,
        connection: Arc<Connection>,
        request: Request<Incoming>,
    ) -> Result<Response<Body>, Infallible> {
        Ok(self.dispatch(connection, request).await.unwrap_or_else(Status::into_http))
    }

    async fn dispatch(
        &self,
        connection: Arc<Connection>,
        mut request: Request<Incoming>,
    ) -> Result<Response<Body>, Status> {
        let state = &self.state;
        let route = self.routes.iter().find(|route| request.uri().path().starts_with(&route.prefix));
        let unknown =
            "no such service here; check that fhe-server's address and fhe-aggregator's are not swapped";
        let route = route.ok_or_else(|| Status::unimplemented(unknown))?;
        let stream = connection.streams.take(1, state.limits.get(Limit::Streams));
        let stream = stream
            .ok_or_else(|| state.refuse_for_now(Limit::Streams, "the connection has too many calls"))?;
        if route.access != Access::Always {
            if state.phase() != Phase::Serving {
                return Err(stopping());
            } else if let Some(limit) = connection.turned_away {
                return Err(state.refuse_for_now(limit, "there is no room for another connection"));
            }
        }
        if route.access == Access::Tenants {
            let tenant = state.tenants.admit(request.headers()).inspect_err(|status| {
                state.metrics.unauthenticated.add(1);
                state
                    .log
                    .info("unauthenticated", &[("peer", &connection.peer), ("reason", &status.message())]);
            })?;
            request.extensions_mut().insert(tenant);
        }
        let cost = match route.memory {
            0 => None,
            bytes => Some((state.reserve(bytes, connection.memory, "a call")?, connection.busy())),
        };
        request.extensions_mut().insert(connection);

        let answer = tokio::time::timeout(state.limits.time(Limit::IdleTime), (route.handler)(request)).await;
        let Ok(response) = answer.map_err(|_| state.time_out(Limit::IdleTime, "the call stalled"))?;
        // The call counts until its answer's last byte.
        Ok(response.map(|body| {
            Body::new(body.map_err(move |status| {
                let _held = (&stream, &cost);
                status
            }))
        }))
    }
}

/// What the router told a call: its [`Connection`], or its tenant.
pub(crate) fn extension<T: Clone + Send + Sync + 'static, M>(
    request: &tonic::Request<M>,
) -> Result<T, Status> {
    request.extensions().get().cloned().ok_or_else(|| Status::internal("the call was not routed"))
}
