//! Storing arrays on the host through serde. docs/formats.md describes the form.

use orthant_core::Element;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::axes;
use crate::dense::check_len;
use crate::gate::Tensor;
use crate::kind::Kind;
use crate::{Array, Cpu, Ref, View, ViewMut};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Array")]
struct Stored<E> {
    version: u32,
    shape: Vec<usize>,
    column_major: E,
}

struct Entries<'a, T, K>(&'a Ref<T, Cpu, K>);

impl<T: Element + Serialize, K: Kind> Serialize for Entries<'_, T, K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter())
    }
}

macro_rules! serialize {
    ($($Holder:ty),*) => {$(
        impl<T: Element + Serialize, K: Kind> Serialize for $Holder {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let shape = self.raw().dims()[axes(K::RANK)].into();
                Stored { version: VERSION, shape, column_major: Entries(self) }.serialize(serializer)
            }
        }
    )*};
}

serialize!(Ref<T, Cpu, K>, Array<T, Cpu, K>, View<'_, T, Cpu, K>, ViewMut<'_, T, Cpu, K>);

impl<'de, T: Element + Deserialize<'de>, K: Kind> Deserialize<'de> for Array<T, Cpu, K> {
    fn deserialize<S: Deserializer<'de>>(deserializer: S) -> Result<Self, S::Error> {
        let Stored { version, shape, column_major } = Stored::<Vec<T>>::deserialize(deserializer)?;
        if version != VERSION {
            let refusal =
                format!("the array is of version {version}; this release reads {VERSION}");
            return Err(S::Error::custom(refusal));
        }
        if shape.len() != K::RANK {
            let kind = ["vector", "matrix", "batch"][K::RANK - 1];
            return Err(S::Error::custom(format!("the shape {shape:?} is not that of a {kind}")));
        }
        let mut dims = [1; 3];
        dims[axes(K::RANK)].copy_from_slice(&shape);
        check_len::<T>("deserialize", column_major.len(), dims).map_err(S::Error::custom)?;
        Ok(Self::wrap(Tensor::from_vec(column_major, dims)))
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;

    /// Later releases must go on reading these.
    #[test]
    fn version_1_is_written_and_read() {
        let a = matrix![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
        let text = r#"{"version":1,"shape":[3,2],"column_major":[1.0,2.0,3.0,4.0,5.0,6.0]}"#;
        assert_eq!(serde_json::to_string(&a.t()).unwrap(), text);
        assert_eq!(serde_json::from_str::<Matrix<f64>>(text).unwrap(), a.t());

        let text = r#"{"version":1,"shape":[1],"column_major":[[1.0,-2.0]]}"#;
        assert_eq!(serde_json::to_string(&vector![c32::new(1.0, -2.0)]).unwrap(), text);
        assert_eq!(
            serde_json::from_str::<Vector<c32>>(text).unwrap(),
            vector![c32::new(1.0, -2.0)]
        );

        let text = r#"{"version":1,"shape":[2,1,2],"column_major":[0.0,1.0,10.0,11.0]}"#;
        let batch = Batch::from_fn(2, 1, 2, |k, _, j| (10 * k + j) as f64);
        assert_eq!(serde_json::to_string(&batch).unwrap(), text);
        assert_eq!(serde_json::from_str::<Batch<f64>>(text).unwrap(), batch);
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for (version, shape, words) in [
            (2, "[1,1]", "version 2"),
            (1, "[1]", "not that of a matrix"),
            (1, "[2,2]", "needs 4 values"),
            (1, "[9223372036854775807,4]", "address space"),
        ] {
            let text = format!(r#"{{"version":{version},"shape":{shape},"column_major":[1.0]}}"#);
            let refusal = serde_json::from_str::<Matrix<f64>>(&text).unwrap_err().to_string();
            assert!(refusal.contains(words), "{refusal}");
        }
    }
}
