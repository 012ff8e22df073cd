"""The scripted teacher of the visual policy. It acts only on what the camera has shown."""
