"""Real network cameras on loopback: RTSP from MediaMTX, and MJPEG over HTTP."""

import contextlib
import json
import signal
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2

from detector.media.sources import SAMPLE
from tests.helpers.support import program, wait_for

PASSWORD = "s3cr3t"


class RtspCamera:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"rtsp://viewer:{PASSWORD}@127.0.0.1:{self.port}/door"
        self._folder, self._processes = folder, []
        user = {
            "user": "viewer",
            "pass": PASSWORD,
            "permissions": [{"action": "read"}, {"action": "publish"}],
        }
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [user],
            "paths": {"door": {}},
        }
        (folder / "server.yml").write_text(json.dumps(settings))

    def start(self):
        log = self._folder / "server.log"
        with log.open("w") as output:
            self._processes = [
                subprocess.Popen([program("mediamtx"), "server.yml"], cwd=self._folder, stdout=output)
            ]
        wait_for(lambda: str(self.port) in log.read_text(encoding="utf-8"))
        publish = [
            "-v",
            "quiet",
            "-re",
            "-stream_loop",
            "-1",
            "-i",
            SAMPLE,
            "-c",
            "copy",
            "-rtsp_transport",
            "tcp",
            "-f",
            "rtsp",
        ]
        self._processes.append(
            subprocess.Popen([program("ffmpeg"), *publish, self.url], stdin=subprocess.DEVNULL)
        )
        wait_for(lambda: "publishing" in log.read_text(encoding="utf-8"))

    def stall(self, stalled):
        self._processes[0].send_signal(signal.SIGSTOP if stalled else signal.SIGCONT)

    def stop(self):
        for process in self._processes:
            process.kill()
            process.wait()


@contextlib.contextmanager
def mjpeg_camera(pixels, rate=10, certificate=None):
    jpeg, closing = cv2.imencode(".jpg", pixels[..., ::-1])[1].tobytes(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with contextlib.suppress(OSError):
                while not closing.is_set():
                    self.wfile.write(
                        b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
                        % (len(jpeg), jpeg)
                    )
                    time.sleep(1 / rate)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}/video?user=me&pwd={PASSWORD}"
        finally:
            closing.set()
            server.shutdown()
