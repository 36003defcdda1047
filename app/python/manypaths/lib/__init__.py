"""The compiled parts: the extension module, the engine's library and the shipped models."""
