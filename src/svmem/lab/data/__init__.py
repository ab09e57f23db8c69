"""Questions, clips and streams, with their cached features. Evaluation and training share them."""
