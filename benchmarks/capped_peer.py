"""The peer under `ONEDNN_MAX_CPU_ISA`. As a program, it stands in for `yolo`."""

import os

IS_CAPPED = bool(os.environ.get("ONEDNN_MAX_CPU_ISA"))


def keep_to_float32() -> None:
    """OpenVINO still picks bfloat16 under the cap, and then fails. On a real AVX2 processor it picks this."""
    import openvino

    compile_model = openvino.Core.compile_model

    def in_float32(core: object, model: object, device_name: str, config: dict[str, str]) -> object:
        return compile_model(core, model, device_name, config | {"INFERENCE_PRECISION_HINT": "f32"})

    openvino.Core.compile_model = in_float32


if __name__ == "__main__":
    from ultralytics.cfg import entrypoint

    keep_to_float32()
    entrypoint()
