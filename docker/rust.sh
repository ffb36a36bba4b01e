# shellcheck shell=sh
export RUSTUP_HOME=/usr/local/rustup
export PATH="$HOME/.cargo/bin:/usr/local/cargo/bin:$PATH"
