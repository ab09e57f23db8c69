"""What matches words to frames: an image-text model, OCR and a sentence model. None needs PyTorch."""
