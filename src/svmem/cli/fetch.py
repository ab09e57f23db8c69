"""`svmem fetch`."""

from PIL import Image

from svmem.cli import options
from svmem.cli.output import say
from svmem.common.cache import Cache
from svmem.frame import StillPicture
from svmem.memory import Settings
from svmem.models.encoder import DEFAULT_ENCODER, load_encoder
from svmem.models.matching.image_text import embed_caption, embed_picture
from svmem.models.matching.passages import embed_question
from svmem.models.matching.sentences import embed_sentence
from svmem.models.vlm import load_model


def fetch(
    model: options.ModelName = None,
    speech_model: options.SpeechModel = None,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
) -> None:
    """Download and prepare every model now, for a machine that will be offline."""
    from huggingface_hub.constants import HF_HUB_CACHE

    from svmem.models.speech.whisper import load_whisper

    # Each is run once, so that nothing that it needs can be missed.
    picture, text = Image.new("RGB", (64, 64)), "What is this?"
    load_encoder(encoder or DEFAULT_ENCODER, device)
    embed_picture(StillPicture(picture))
    for embed in (embed_caption, embed_sentence, embed_question):
        embed(text)
    load_whisper(Settings.of(speech_model=speech_model).speech_model)
    load_model(model, device=device).reply([picture, text], max_tokens=1)
    say(f"The models are in {HF_HUB_CACHE}, and what was compiled for this processor is in {Cache().folder}")
