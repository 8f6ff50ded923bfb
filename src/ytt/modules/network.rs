//! The url and ip modules. Each of their objects keeps its text as its state.

use std::net::IpAddr;

use starlark::values::{Heap, Value};

use super::encodings::decode;
use crate::go::percent::Part;
use crate::go::url::{Url, User};
use crate::ytt::fault::Outcome;
use crate::ytt::formats::ip;
use crate::ytt::formats::query::{self, decode_query, encode_query};
use crate::ytt::runtime::{Call, Class, Evaluator, Member, function, to_node};

pub(super) static URL: Class = Class::module(
    "url",
    &[
        function("url.path_segment_encode", |call, eval| escape(call, Part::PathSegment, eval)),
        function("url.path_segment_decode", |call, eval| unescape(call, Part::PathSegment, eval)),
        function("url.query_param_value_encode", |call, eval| escape(call, Part::QueryValue, eval)),
        function("url.query_param_value_decode", |call, eval| unescape(call, Part::QueryValue, eval)),
        function("url.query_params_encode", |call, eval| {
            let query = encode_query(&to_node(call.exactly::<1>()?[0], eval)?);
            Ok(eval.heap().alloc(query.map_err(|problem| call.failure(problem))?))
        }),
        function("url.query_params_decode", |call, eval| decode(call, decode_query, eval)),
        function("url.parse", |call, eval| {
            let [text] = call.exactly()?;
            parsed(call, text, Url::parse).map(|_| URL_VALUE.instance(text, eval.heap()))
        }),
    ],
);

static URL_VALUE: Class = Class {
    name: "url.value",
    type_name: "@ytt:url.value",
    members: &[
        (
            "url.value.user",
            Member::Field(|text, heap| {
                Some(user(text).map_or_else(Value::new_none, |_| URL_USER.instance(text, heap)))
            }),
        ),
        function("url.value.without_user", |call, eval| {
            Ok(object(&URL_VALUE, &own(call, Url::parse)?.without_user(), eval.heap()))
        }),
        function("url.value.string", |call, eval| Ok(eval.heap().alloc(own(call, Url::parse)?.to_string()))),
        function("url.value.hostname", |call, eval| Ok(eval.heap().alloc(own(call, Url::parse)?.hostname()))),
    ],
};

/// Its state is the whole URL.
static URL_USER: Class = Class {
    name: "url.user",
    type_name: "@ytt:url.user",
    members: &[
        ("url.user.name", Member::Field(|text, heap| Some(heap.alloc(user(text)?.name)))),
        (
            "url.user.password",
            Member::Field(|text, heap| {
                Some(user(text)?.password.map_or_else(Value::new_none, |password| heap.alloc(password)))
            }),
        ),
        function("url.user.string", |call, eval| {
            Ok(eval.heap().alloc(own(call, Url::parse)?.user.map(|user| user.to_string()).unwrap_or_default()))
        }),
    ],
};

pub(super) static IP: Class = Class::module(
    "ip",
    &[
        function("ip.parse_addr", |call, eval| {
            Ok(object(&ADDRESS, &parsed(call, call.exactly::<1>()?[0], ip::parse_addr)?, eval.heap()))
        }),
        function("ip.parse_cidr", |call, eval| {
            let ((address, network), heap) = (parsed(call, call.exactly::<1>()?[0], ip::parse_cidr)?, eval.heap());
            Ok(heap.alloc((object(&ADDRESS, &address, heap), object(&NETWORK, &network, heap))))
        }),
    ],
);

static ADDRESS: Class = Class {
    name: "ip.addr",
    type_name: "@ytt:ip.addr",
    members: &[
        function("ip.addr.is_ipv4", |call, _| {
            own(call, ip::parse_addr).map(|address| Value::new_bool(IpAddr::is_ipv4(&address)))
        }),
        function("ip.addr.is_ipv6", |call, _| {
            own(call, ip::parse_addr).map(|address| Value::new_bool(IpAddr::is_ipv6(&address)))
        }),
        function("ip.addr.string", |call, _| call.exactly().map(|[]| call.state)),
    ],
};

static NETWORK: Class = Class {
    name: "ip.net",
    type_name: "@ytt:ip.net",
    members: &[
        function("ip.net.addr", |call, eval| Ok(object(&ADDRESS, &own(call, ip::parse_cidr)?.1.addr(), eval.heap()))),
        function("ip.net.string", |call, _| call.exactly().map(|[]| call.state)),
    ],
};

fn object<'v>(class: &'static Class, value: &impl ToString, heap: Heap<'v>) -> Value<'v> {
    class.instance(heap.alloc(value.to_string()), heap)
}

fn parsed<'v, T>(call: &Call<'v>, text: Value<'v>, parse: fn(&str) -> Result<T, String>) -> Outcome<T> {
    parse(call.text(text)?).map_err(|problem| call.failure(problem))
}

/// The receiver of a method that takes no arguments.
fn own<T>(call: &Call, parse: fn(&str) -> Result<T, String>) -> Outcome<T> {
    call.exactly().and_then(|[]| parsed(call, call.state, parse))
}

fn user(url: Value<'_>) -> Option<User> {
    Url::parse(url.unpack_str()?).ok()?.user
}

fn escape<'v>(call: &Call<'v>, part: Part, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    Ok(eval.heap().alloc(query::encode(call.single_text()?, part)))
}

fn unescape<'v>(call: &Call<'v>, part: Part, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    Ok(eval.heap().alloc(query::decode(call.single_text()?, part).map_err(|problem| call.failure(problem))?))
}
