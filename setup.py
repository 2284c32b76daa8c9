from pathlib import Path

from setuptools import find_packages, setup

NAME = "glass_perception"

shared: dict[str, list[str]] = {}
for path in sorted([*Path("launch").glob("*.py"), *Path("config").rglob("*.*")]):
    shared.setdefault(f"share/{NAME}/{path.parent.as_posix()}", []).append(path.as_posix())

setup(
    name=NAME,
    version="0.1.0",
    description="Finds glass in camera images and turns it into obstacles that a robot can see",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["py.typed", "weights.safetensors", "*.html", "*.js"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared.items(),
    ],
    # A Jetson's own torch and a ROS install's own NumPy must stay in place.
    install_requires=[
        "accelerate>=1.0",
        "huggingface_hub>=0.34",
        "jinja2>=3.0",
        "lz4>=4.0",
        "mcap>=1.1",
        "numpy>=1.26",
        "opencv-python-headless>=4.8",
        "peft>=0.17",
        "pillow>=10.1",
        "pyyaml>=5.4",
        "rosbags>=0.11",
        "safetensors>=0.4.3",
        "scipy>=1.11",
        "tensorboard>=2.14",
        "threadpoolctl>=3.5",
        "torch>=2.3.0a0",  # NVIDIA's builds for Jetson are pre-releases
        "tqdm>=4.60",
        "transformers>=4.57",
        # Version 5 does not work with JetPack 6's torch, and does not tell pip so.
        "transformers<5; python_version < '3.11'",
        "zstandard>=0.19",
    ],
    extras_require={
        "onnx": ["onnx>=1.16", "onnxruntime>=1.18", "onnxscript>=0.2"],
        "plot": ["matplotlib>=3.5"],
        "show": ["open3d>=0.18"],
        "test": ["hypothesis", "pytest"],  # colcon runs pytest only if it is named here
    },
    entry_points={
        "console_scripts": [
            f"glass-perception = {NAME}.cli.main:main",
            f"glass_node = {NAME}.ros.main:main",
        ]
    },
)
