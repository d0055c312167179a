"""The errors that users see. Each message names the cause and what to change."""


class W2VError(Exception):
    """Anything that a user can cause. The command line prints it without a traceback."""


class SettingError(W2VError, ValueError):
    """A setting or argument is out of range, unsupported, or at odds with another."""


class UnsupportedError(SettingError, TypeError):
    """A keyword that w2v does not have, or a value that it cannot take."""


class CombinationError(UnsupportedError):
    """Two things cannot be used together, or one lacks another that it needs."""


class CorpusError(W2VError, ValueError):
    """The text, walks or documents cannot be read, or hold nothing to train on."""


class EmptyCorpusError(CorpusError, RuntimeError):
    """There is nothing to train on."""


class FormatError(W2VError, ValueError):
    """A model, vector or evaluation file cannot be read, or cannot hold what is to be written."""


class TruncatedError(FormatError, EOFError):
    """A vector file ends before the rows that it promises."""


class EncodingError(FormatError, UnicodeDecodeError):
    """A vector file is not in the encoding that was named."""

    def __init__(self, message: str) -> None:
        UnicodeDecodeError.__init__(self, "", b"", 0, 0, message)
        self.args = (message,)

    def __str__(self) -> str:
        return self.reason


class NotAModelError(FormatError, AttributeError):
    """A file that should be a trained model is not one. It may hold bare vectors."""


class OutputError(W2VError, OSError):
    """A file cannot be written. Whatever was at its path is still there."""


class UnknownKeyError(W2VError, KeyError):
    """A word or tag has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would print the message in quotes


class UntrainedError(UnknownKeyError):
    """A word or tag has a row, but training never reached it."""


class NoKeysError(SettingError, ZeroDivisionError):
    """A mean of no vectors was asked for."""


class DeviceError(W2VError, RuntimeError):
    """The device that was asked for is missing or too small."""


class TrainingError(W2VError, RuntimeError):
    """Training cannot start, or has gone wrong."""


class Terminated(KeyboardInterrupt):
    """SIGTERM, raised so that whatever cleans up after Ctrl-C runs for it too."""
