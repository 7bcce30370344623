# docker build --tag insightnet:cpu .
# docker build --tag insightnet:gpu --target gpu .
#
# Libraries, models and our code are separate layers, so a new version of the code ships only itself.

FROM python:3.11-slim-bookworm AS base
ENV PATH=/app/venv/bin:$PATH \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_NO_CACHE_DIR=1

FROM base AS venv
WORKDIR /source
RUN python -m venv /app/venv

FROM venv AS cpu-libraries
COPY docker/requirements-cpu.txt ./
RUN pip install --no-deps --requirement requirements-cpu.txt

# CUDA and cuDNN come as wheels, so this needs only the host's driver.
FROM venv AS gpu-libraries
COPY docker/requirements-gpu.txt ./
RUN pip install --no-deps --requirement requirements-gpu.txt

FROM venv AS code
COPY docker/requirements-build.txt ./
RUN pip install --no-deps --requirement requirements-build.txt
COPY pyproject.toml README.md LICENSE ./
COPY insightnet insightnet
COPY streams streams
COPY export export
RUN pip install --no-deps --no-build-isolation --root /installed .

# Plain folders, which leaves the hub's cache free to be writable for `model rollout owner/name`.
FROM cpu-libraries AS models
COPY --from=code /installed/app /app
RUN --mount=type=cache,target=/hub HF_HOME=/hub insightnet model fetch > fetched \
    && mkdir /app/models \
    && for name in sentence multilingual; do \
        folder=$(sed -n "s/^$name encoder: //p" fetched); \
        cp -RL "$folder" "/app/models/$name-encoder" || exit; \
    done \
    && chmod -R a+rX /app/models

# It writes to /data and /tmp alone, so the rest may be read-only.
FROM base AS runtime
RUN mkdir --mode 1777 /data
COPY --from=models /app/models /app/models
ENV HOME=/tmp \
    INSIGHTNET_DATABASE=/data/observer.db \
    INSIGHTNET_HTTP_HOST=0.0.0.0 \
    INSIGHTNET_MULTILINGUAL_ENCODER=/app/models/multilingual-encoder \
    INSIGHTNET_SENTENCE_ENCODER=/app/models/sentence-encoder \
    INSIGHTNET_STATE_DIR=/data/state \
    PYTHONDONTWRITEBYTECODE=1
USER 10001:10001
WORKDIR /data
EXPOSE 8750 9464
ENTRYPOINT ["insightnet"]
CMD ["worker"]

FROM runtime AS gpu
ENV INSIGHTNET_DEVICE=cuda \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=gpu-libraries /app /app
COPY --from=code /installed/app /app

FROM runtime AS cpu
COPY --from=cpu-libraries /app /app
COPY --from=code /installed/app /app
