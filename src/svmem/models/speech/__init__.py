"""Sound to words, by Whisper."""

DEFAULT_SPEECH_MODEL = "openai/whisper-base"
