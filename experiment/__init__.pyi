from .own_script import record as record
from .own_script.script_session import ScriptSession as ScriptSession
from .own_script.script_session import SessionStoppedError as SessionStoppedError
