//! Stops the build if no MKL is installed, where intel-mkl-src would fall back to a download.

fn main() {
    println!("cargo::rerun-if-env-changed=MKLROOT");
    // The suite asks for this feature of `orthant` as if it were ours.
    println!("cargo::rustc-check-cfg=cfg(feature, values(\"io\"))");
    println!("cargo::rustc-cfg=feature=\"io\"");
    if cfg!(all(feature = "openmp", feature = "sequential")) {
        println!(
            "cargo::error=the features `openmp` and `sequential` exclude each other; `sequential` \
             needs `default-features = false`"
        );
    }
    #[cfg(any(feature = "openmp", feature = "sequential"))]
    {
        use intel_mkl_tool::{Config, DataModel, Library, LinkType, Threading};

        // Has the suite install the linked MKL.
        println!("cargo::rustc-cfg=linked_mkl");
        let openmp = cfg!(feature = "openmp");
        let parallel = if openmp { Threading::OpenMP } else { Threading::Sequential };
        let config = Config { link: LinkType::Static, index_size: DataModel::LP64, parallel };
        match Library::new(config).map(|library| library.iomp5_static_dir) {
            // Left to itself the linker would take the shared OpenMP that lies beside this one.
            Ok(Some(folder)) if cfg!(unix) => {
                println!("cargo::rustc-link-search={}", folder.display());
                println!("cargo::rustc-link-lib=static=iomp5");
            }
            Ok(_) => {}
            Err(error) => println!(
                "cargo::error=no {config}: {error}; install it with `python3 -m venv DIR && \
                 DIR/bin/pip install mkl-static mkl-include intel-openmp`, and set MKLROOT to DIR"
            ),
        }
    }
}
