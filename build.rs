//! Looks at the machine, to pass on where its libraries are and to warn of what can be cured.

fn main() {
    for line in orthant_locate::build::directives(&orthant_locate::System::current()) {
        println!("{line}");
    }
}
