"""Submits a job file to fhe-server with stock grpcio, and saves its result.

    pip install grpcio grpcio-tools
    python3 submit.py localhost:50051 server.pem cloud.key my.job my.result

This program handles no secret key and checks no receipt: `fhe-client decrypt` does that.
"""

import argparse
import hashlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc

CHUNK_BYTES = 64 * 1024

sys.path.append(str(Path(__file__).resolve().parents[2] / "proto"))
protos: Any
services: Any
protos, services = grpc.protos_and_services("glovebox/v1/evaluator.proto")


def requests(files: dict[str, bytes]) -> Iterator[Any]:
    """Declares each file and then sends it in chunks."""
    for field, data in files.items():
        declaration = protos.Declaration(length=len(data), sha256=hashlib.sha256(data).digest())
        yield protos.RunRequest(**{field: declaration})
        for start in range(0, len(data), CHUNK_BYTES):
            yield protos.RunRequest(chunk=data[start : start + CHUNK_BYTES])


def run(stub: Any, files: dict[str, bytes], metadata: list[tuple[str, str]]) -> bytes:
    """Makes one call of Run, and returns the result file."""
    declared, result = b"", bytearray()
    for response in stub.Run(requests(files), metadata=metadata):
        match response.WhichOneof("message"):
            case "progress" if sys.stderr.isatty():
                print(f"{response.progress.done}/{response.progress.total}", end="\r", file=sys.stderr)
            case "result":
                declared = response.result.sha256
            case "chunk":
                result += response.chunk
    if hashlib.sha256(result).digest() != declared:
        raise ValueError("the result does not have its declared digest")
    return bytes(result)


def submit(stub: Any, key: Path, job: bytes, metadata: list[tuple[str, str]]) -> bytes:
    """Sends the cloud key only if the server says that it lacks it."""
    try:
        return run(stub, {"job": job}, metadata)
    except grpc.RpcError as error:
        if error.code() != grpc.StatusCode.NOT_FOUND:
            raise
    return run(stub, {"cloud_key": read(key, kind=2, name="cloud key"), "job": job}, metadata)


def read(path: Path, kind: int, name: str) -> bytes:
    """Checks a file's kind, so that a secret key given by mistake never leaves this machine."""
    data = path.read_bytes()
    if not data.startswith(b"GLOVEBOX" + kind.to_bytes(2, "little")):
        raise ValueError(f"{path} is not a {name}")
    return data


def save(path: Path, data: bytes) -> None:
    """Writes all of the file or none of it."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(data)
    Path(draft.name).replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Submits a job file to fhe-server.")
    parser.add_argument("server", help="HOST:PORT")
    parser.add_argument("certificate", type=Path, help="the server's certificate, in PEM")
    parser.add_argument("cloud_key", type=Path)
    parser.add_argument("job", type=Path)
    parser.add_argument("result", type=Path, help="a file that does not exist yet")
    parser.add_argument("--token-file", type=Path, help="a file that holds only the token")
    arguments = parser.parse_args()

    try:
        if arguments.result.exists():
            raise ValueError(f"{arguments.result} exists; choose another name")
        if not arguments.result.parent.is_dir():
            raise ValueError(f"there is no folder {arguments.result.parent}")
        job = read(arguments.job, kind=4, name="job")
        metadata = []
        if arguments.token_file:
            token = arguments.token_file.read_text(encoding="utf-8-sig").strip()
            metadata.append(("authorization", f"Bearer {token}"))
        # The pinned certificate is the only root. Whatever its address, a server calls itself localhost.
        credentials = grpc.ssl_channel_credentials(arguments.certificate.read_bytes())
        options = [("grpc.ssl_target_name_override", "localhost")]
        with grpc.secure_channel(arguments.server, credentials, options) as channel:
            save(
                arguments.result, submit(services.EvaluatorStub(channel), arguments.cloud_key, job, metadata)
            )
    except grpc.RpcError as error:
        sys.exit(f"error: {error.code().name}: {error.details()!r}")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
