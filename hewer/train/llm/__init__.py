"""The `lora` stage, which fine-tunes the embedded language model, and the data that it learns from."""
