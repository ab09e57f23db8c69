"""Tiny random models with the architectures of the paper's."""

import json

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

_TEXT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "vocab_size": 300,
    "initializer_range": 0.3,
}
_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else 'IMAGE' }}{% endfor %}<|im_end|>\n{% endfor %}"
    "{{ '<|im_start|>assistant\n' }}"
)


def tiny_qwen3_vl(folder):
    names = {"image_token": "<|image_pad|>", "video_token": "<|video_pad|>"}
    names |= {"vision_start_token": "<|vision_start|>", "vision_end_token": "<|vision_end|>"}
    ids = _save_tokenizer(folder, names, "<|vision_start|><|image_pad|><|vision_end|>")
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2], "mrope_interleaved": True}
    vision = {"depth": 2, "hidden_size": 32, "intermediate_size": 64, "num_heads": 2, "out_hidden_size": 32}
    config = transformers.Qwen3VLConfig(
        text_config=_TEXT | {"rope_parameters": rope},
        vision_config=vision | {"deepstack_visual_indexes": [0, 1], "initializer_range": 0.3},
        **{f"{name}_id": ids[name] for name in names},
    )
    images = {"image_processor_type": "Qwen2VLImageProcessor", "patch_size": 16, "processor_class": "Qwen3VLProcessor"}
    return _save_model(folder, config, images)


def tiny_internvl(folder):
    names = {"start_image_token": "<img>", "end_image_token": "</img>"}
    names |= {"context_image_token": "<IMG_CONTEXT>", "video_token": "<video>"}
    ids = _save_tokenizer(folder, names, "<IMG_CONTEXT>\n")
    vision = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.InternVLConfig(
        text_config=_TEXT | {"model_type": "qwen3"},
        vision_config=vision | {"initializer_range": 0.3},
        image_token_id=ids["context_image_token"],
    )
    images = {"image_processor_type": "GotOcr2ImageProcessor", "size": {"height": 448, "width": 448}}
    return _save_model(folder, config, images | {"crop_to_patches": True, "processor_class": "InternVLProcessor"})


def tiny_siglip(folder):
    _save_tokenizer(folder, {}, "")
    tower = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.SiglipConfig(text_config=tower | {"vocab_size": 300}, vision_config=tower)
    return _save_model(folder, config, {"image_processor_type": "SiglipImageProcessor"}, transformers.AutoModel)


def _save_tokenizer(folder, names, image_markup):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({symbol: number for number, symbol in enumerate(alphabet)}, []))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    backend.add_special_tokens(["<|im_start|>", "<|im_end|>", *names.values()])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|im_end|>", pad_token="<|im_end|>", extra_special_tokens=names
    )
    tokenizer.chat_template = _TEMPLATE.replace("IMAGE", image_markup)
    tokenizer.save_pretrained(folder)
    return {name: backend.token_to_id(token) for name, token in names.items()}


def _save_model(folder, config, image_settings, kind=transformers.AutoModelForImageTextToText):
    torch.manual_seed(0)
    kind.from_config(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(image_settings))
    return str(folder)
