FROM python:3.11-slim AS build
RUN python -m venv /opt/flaplab
COPY docker.lock .
RUN /opt/flaplab/bin/pip install --no-cache-dir --requirement docker.lock
COPY . /source
RUN /opt/flaplab/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.11-slim
# The mixed model's library needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists
COPY --from=build /opt/flaplab /opt/flaplab
RUN useradd --uid 1000 --create-home flaplab && install -d -o flaplab -g flaplab /data
USER flaplab
ENV PATH=/opt/flaplab/bin:$PATH FLAPLAB_HOME=/data HF_HOME=/data/hub PYTHONUNBUFFERED=1
# Torch would otherwise build GPU kernels with Triton, which needs a C compiler.
ENV TORCH_DISABLE_NATIVE_JIT=1
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["flaplab"]
CMD ["serve", "--host", "0.0.0.0"]
