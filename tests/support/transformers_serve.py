"""The `transformers` command, able to load SmolVLM2 where torchvision is missing. Its workers import this too."""

from types import SimpleNamespace

import transformers
from transformers.cli.transformers import main
from transformers.utils import is_torchvision_available

from svmem.models.vlm.processor import load_processor


def load_without_video(name, **_):
    processor = load_processor(name, transformers.AutoConfig.from_pretrained(name))
    processor.image_processor.do_image_splitting = False
    processor.video_processor = SimpleNamespace(num_frames=None, fps=None)
    return processor


if not is_torchvision_available():
    transformers.AutoProcessor.from_pretrained = load_without_video

if __name__ == "__main__":
    main()
