"""The public names. `__init__.py` reads this list, and imports each on first use."""

from nimcore.answers import Answer as Answer
from nimcore.audits import Check as Check
from nimcore.audits import verify as verify
from nimcore.client import connect as connect
from nimcore.engine.computing import compute as compute
from nimcore.engine.computing import period as period
from nimcore.engine.computing import tabulate as tabulate
from nimcore.engine.explanations import explain as explain
from nimcore.engine.genera import genus as genus
from nimcore.engine.lookups import load as load
from nimcore.engine.lookups import lookup as lookup
from nimcore.engine.losing import losing as losing
from nimcore.engine.quotients import quotient as quotient
from nimcore.engine.trees import tree as tree
from nimcore.errors import BadInput as BadInput
from nimcore.errors import DamagedTable as DamagedTable
from nimcore.errors import NimcoreError as NimcoreError
from nimcore.errors import NotKnown as NotKnown
from nimcore.errors import StoreError as StoreError
from nimcore.errors import TooLarge as TooLarge
from nimcore.games import Game as Game
from nimcore.games import Move as Move
from nimcore.games import game as game
from nimcore.games.custom import HeapRules as HeapRules
from nimcore.games.custom import PileRules as PileRules
from nimcore.games.families.large_sets import subtraction as subtraction
from nimcore.hunts import Hunt as Hunt
from nimcore.hunts import hunt as hunt
from nimcore.plots import plot as plot
from nimcore.store import Store as Store
from nimcore.studies import compare as compare
from nimcore.studies import conjecture as conjecture
from nimcore.studies import standard_form as standard_form
from nimcore.studies import stats as stats
from nimcore.surveys import survey as survey
from nimcore.surveys import survey_rows as survey_rows
from nimcore.theory.genera import Genus as Genus
from nimcore.theory.periods import Period as Period
from nimcore.values.quotients import Quotient as Quotient
from nimcore.values.tables import Table as Table

__version__: str
