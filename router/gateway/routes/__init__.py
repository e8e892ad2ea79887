"""The HTTP routes, one file for each audience or subject, and what they all work with."""

from router.bus.discovery import Directory
from router.gateway.changes import Changes
from router.gateway.events import Streams
from router.gateway.forms import Forms
from router.gateway.indexes import Indexes
from router.gateway.photos import Photos
from router.gateway.turns import Turns, Waker
from router.memory.customers import CustomerMemory
from router.settings import Settings
from router.store.controls import Controls
from router.store.conversations import Conversations
from router.store.database import Database
from router.store.feedback import Ratings, UnsureLog
from router.store.levels import LevelStore
from router.store.mails import Mails
from router.store.proposals import Proposals
from router.store.tickets import Tickets


class Backend:
    """The connections and stores behind the routes. A gateway builds them once, and hands them to each `add_*`."""

    def __init__(
        self,
        settings: Settings,
        waker: Waker,
        database: Database,
        directory: Directory,
        changes: Changes,
        indexes: Indexes,
        *,
        sends_mail: bool,
    ) -> None:
        self.settings, self.bus, self.database = settings, waker.bus, database
        self.directory, self.changes, self.indexes = directory, changes, indexes
        self.conversations = Conversations(database)
        self.turns = Turns(self.conversations, changes, waker)
        self.forms = Forms(self.conversations, database)
        self.streams = Streams(self.conversations, self.turns, changes)
        self.controls = Controls(database, waker.bus)
        self.levels = LevelStore(database, settings)
        self.ratings = Ratings(database, settings.trace_days)
        self.unsure = UnsureLog(database, settings.keep_unsure)
        self.proposals = Proposals(database, settings.turn_seconds)
        self.tickets = Tickets(database, settings)
        self.mails, self.sends_mail = Mails(database, settings.mail.grace_seconds), sends_mail
        self.photos = Photos(settings, waker.bus, database)
        self.customers = CustomerMemory(settings, database)
