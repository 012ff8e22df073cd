"""What every config is made of: sections, YAML, `--set` overrides and presets."""
