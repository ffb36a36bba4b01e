# Rust, MKL, the `orthant` command and its sources, for a user other than root.
#
#   docker build -f docker/Dockerfile --target cpu -t orthant .
#   docker build -f docker/Dockerfile --target cuda -t orthant:cuda .

# Any Debian image that has rustup where the official Rust image has it.
ARG BASE=rust:1.95-slim-bookworm

FROM ${BASE} AS tools
ARG UID=1000
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      ca-certificates gcc git libc6-dev python3-pip python3-venv sudo \
 && rm -rf /var/lib/apt/lists/* \
 && rustup component add clippy rustfmt \
 && useradd --create-home --shell /bin/bash --uid "${UID}" orthant \
 && echo 'orthant ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/orthant \
 && install -d -o orthant -g orthant /home/orthant/orthant
# pip installs below /usr/local, where Orthant looks with no variable set.
ARG MKL=mkl==2026.2.*
RUN pip install --no-cache-dir --break-system-packages "${MKL}"
# A login shell resets PATH, and WSL takes no variables from an image.
COPY docker/rust.sh /etc/profile.d/
ENV CARGO_HOME=/home/orthant/.cargo PATH=/home/orthant/.cargo/bin:${PATH}
USER orthant
WORKDIR /home/orthant/orthant

FROM tools AS build
COPY --chown=orthant:orthant . .
RUN cargo build --release --locked --bin orthant && cp target/release/orthant /tmp/

FROM tools AS cpu
COPY --from=build /tmp/orthant /usr/local/bin/
COPY --chown=orthant:orthant . .
CMD ["bash"]

# The driver comes from the host: `docker run --gpus all`.
FROM tools AS cuda-tools
# For a driver older than 580: "nvidia-cublas-cu12 nvidia-cusolver-cu12 nvidia-cuda-nvrtc-cu12".
ARG CUDA="nvidia-cublas==13.0.* nvidia-cusolver==12.0.* nvidia-cusparse==12.6.* nvidia-nvjitlink==13.0.* nvidia-cuda-nvrtc==13.0.*"
USER root
RUN pip install --no-cache-dir --break-system-packages ${CUDA}
USER orthant
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM cuda-tools AS cuda
COPY --from=build /tmp/orthant /usr/local/bin/
COPY --chown=orthant:orthant . .
CMD ["bash"]
