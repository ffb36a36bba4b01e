//! A profile as JSON.

use orthant::{OperationProfile, Profile, RoundTrip};
use serde_json::{Value, json};

/// Joules that are not available are `null`.
pub fn to_json(profile: &Profile) -> Value {
    let operation = |row: &OperationProfile| {
        json!({
            "name": row.name,
            "calls": row.calls,
            "seconds": row.seconds,
            "flops": row.flops,
            "bytes": row.bytes,
            "uploads": row.transfers.uploads,
            "upload_bytes": row.transfers.upload_bytes,
            "downloads": row.transfers.downloads,
            "download_bytes": row.transfers.download_bytes,
            "read_backs": row.transfers.read_backs,
            "peak_bytes": row.peak_bytes,
            "joules": row.joules,
            "algorithms": row.algorithms,
            "set_up": row.set_up,
        })
    };
    let round_trip = |trip: &RoundTrip| {
        json!({
            "download": trip.download.to_string(),
            "upload": trip.upload.to_string(),
            "count": trip.count,
            "bytes": trip.bytes,
        })
    };
    json!({
        "seconds": profile.seconds,
        "peak_bytes": profile.peak_bytes,
        "joules": profile.joules,
        "operations": Value::from_iter(profile.operations.iter().map(operation)),
        "round_trips": Value::from_iter(profile.round_trips.iter().map(round_trip)),
    })
}
