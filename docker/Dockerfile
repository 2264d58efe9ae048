# From the repository's root: docker build --file docker/Dockerfile --tag antiphon .
FROM python:3.11-slim-bookworm AS build
ARG EXTRAS=mcp,twilio
COPY . /source
RUN python -m venv /opt/antiphon \
    && /opt/antiphon/bin/pip install --no-cache-dir --constraint /source/requirements.lock "/source[$EXTRAS]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home --home-dir /data antiphon
COPY --from=build /opt/antiphon /opt/antiphon
# Beyond loopback, the server does not start without ANTIPHON_API_KEY.
ENV PATH=/opt/antiphon/bin:$PATH HOME=/data PYTHONUNBUFFERED=1 ANTIPHON_HOST=0.0.0.0 ANTIPHON_PORT=8000
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
# The first start downloads the models. A certificate is for the public name, so it is not checked here.
HEALTHCHECK --start-period=15m CMD python -c "import httpx2; httpx2.get( \
    'http${ANTIPHON_TLS_CERT:+s}://127.0.0.1:$ANTIPHON_PORT/healthz', verify=False, trust_env=False).raise_for_status()"
ENTRYPOINT ["antiphon"]
CMD ["serve"]
