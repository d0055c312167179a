"""`w2v train --distributed`. Rank 0 hears of the others' errors, and speaks and writes for all."""

import sys
import warnings

from w2v.base.messages import log
from w2v.commands.training_command import TrainCommand
from w2v.corpus import Corpus
from w2v.devices.ranks import join
from w2v.errors import W2VError
from w2v.training.distributed.partition import read_together


class DistributedCommand(TrainCommand):
    def run(self) -> None:
        if join().rank == 0:
            super().run()
            return
        log.disabled = True
        warnings.simplefilter("ignore")
        try:
            self.prepare()
            self.train()
        except (W2VError, OSError, MemoryError, KeyboardInterrupt):
            sys.exit(0)  # mpiexec would mix its status with that of rank 0

    def prepare(self) -> None:
        with join().together():
            super().prepare()

    def read_corpus(self, partition: tuple[int, int] = (0, 1)) -> Corpus:
        if join().count == 1:
            return super().read_corpus()
        return read_together(self.given["corpus"], super().read_corpus, join())

    def check_files(self) -> None:
        if join().rank == 0:
            super().check_files()

    def check_room(self) -> None:
        if join().rank == 0:
            super().check_room()

    def settle_device(self) -> str:
        ranks = join()
        self.model.device = ranks.place(self.model.device)
        places = ", ".join(dict.fromkeys(ranks.gather(super().settle_device())))
        return f"{places}, with {ranks.count} rank{'s' * (ranks.count > 1)}"
