//! The `orthant-cluster` command.

fn main() -> std::process::ExitCode {
    orthant_cluster::command::main()
}
