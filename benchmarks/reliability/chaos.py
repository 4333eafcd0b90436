"""Faults, dealt to a small cluster in a seeded order."""

import random
import signal
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.support.processes import is_gone, wait_until


class Chaos:
    def __init__(self, apis, workers, postgres, seed, longest_freeze):
        self.dealt = Counter()
        self._apis, self._workers, self._postgres = apis, workers, postgres
        self._random, self._longest_freeze = random.Random(seed), longest_freeze
        self._faults = {
            "API killed": lambda: self._restart(self._api(), signal.SIGKILL),
            "API restarted": lambda: self._restart(self._api(), signal.SIGTERM),
            "API frozen": lambda: self._freeze(self._api().family()),
            "worker killed": lambda: self._restart(self._busy_worker(), signal.SIGKILL),
            "worker restarted": lambda: self._restart(self._busy_worker(), signal.SIGTERM),
            "worker frozen": lambda: self._freeze(self._busy_worker().family()),
            "fits killed": self._kill_fits,
            "fits frozen": lambda: self._freeze(self._fits()),
        }
        if postgres:
            self._faults["Postgres crashed"] = self._crash_postgres

    def deal_round(self, pause):
        """Every kind of fault once, with a call of `pause` before each."""
        for name in self._random.sample(list(self._faults), len(self._faults)):
            pause()
            self._faults[name]()
            self.dealt[name] += 1

    def _api(self):
        return self._random.choice(self._apis).wait_until_ready()

    def _busy_worker(self):
        """One in the middle of a job; or any, if the queue has run dry."""
        deadline = time.monotonic() + 5
        while time.monotonic() < deadline:
            for worker in self._workers:
                if worker.is_ready() and "job started" in worker.log().splitlines()[-1]:
                    time.sleep(self._random.uniform(0, 0.1))
                    return worker
            time.sleep(0.01)
        return self._workers[0].wait_until_ready()

    def _fits(self):
        return self._busy_worker().fit_processes()

    def _restart(self, command, number):
        family = command.family()
        command.process.send_signal(number)
        command.process.wait(30)
        # Its descendants must notice by themselves.
        wait_until(lambda: all(map(is_gone, family)), seconds=30)
        command.launch()

    def _freeze(self, processes):
        _signal_all(processes, signal.SIGSTOP)
        time.sleep(self._random.uniform(0.3, 1) * self._longest_freeze)
        _signal_all(processes, signal.SIGCONT)

    def _kill_fits(self):
        _signal_all(self._fits(), signal.SIGKILL)

    def _crash_postgres(self):
        for command in (*self._apis, *self._workers):
            command.wait_until_ready()
        self._busy_worker()
        self._postgres.crash()
        time.sleep(self._random.uniform(0.3, 1) * self._longest_freeze)
        self._postgres.start()


def _signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
