"""flan-t5-small in CTranslate2, Optimum and PyTorch. Each runs in processes of its own."""

import multiprocessing
import os
import time
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.synchronize import Barrier, Lock
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.jobs import PEER_MODEL, Job
from insightnet.cores import usable_cores
from insightnet.model.windows import batch_by_tokens

Decode = Callable[[list[Job]], None]


class Setting(NamedTuple):
    precision: str
    batch_tokens: int

    def __str__(self) -> str:
        return f"{self.precision}, {self.batch_tokens:,} tokens"


SETTINGS = {
    "CTranslate2": [Setting("int8", tokens) for tokens in (2048, 4096, 8192)],
    "Optimum": [Setting("int8", 1024), Setting("int8", 4096), Setting("fp32", 4096)],
    "PyTorch": [Setting("bfloat16", 1024), Setting("bfloat16", 4096), Setting("float32", 4096)],
}
"""Each peer is tried with these, and measured with its fastest."""

_loaded: list[Decode] = []


def seconds_for(
    peer: str, setting: Setting, folder: Path, workloads: Sequence[list[Job]]
) -> list[float]:
    """Leaves out loading, tokenising and a warm call.

    A process for each core beats threads in one, for every peer.
    """
    context, cores = multiprocessing.get_context("spawn"), usable_cores()
    loading = (
        peer,
        setting,
        folder,
        workloads[0][:1],
        context.Lock(),
        ready := context.Barrier(cores + 1),
    )
    seconds = []
    with context.Pool(cores, _load, loading) as pool:
        ready.wait(600)
        for jobs in workloads:
            batches = _batches(jobs, setting.batch_tokens)
            started = time.perf_counter()
            pool.map(_decode, batches, chunksize=1)
            seconds.append(time.perf_counter() - started)
    return seconds


def _load(
    peer: str, setting: Setting, folder: Path, warm: list[Job], lock: Lock, ready: Barrier
) -> None:
    os.environ.update(TRANSFORMERS_VERBOSITY="error", OMP_NUM_THREADS="1")
    with lock, warnings.catch_warnings(action="ignore"):  # The first process converts the model.
        _loaded.append(_LOADERS[peer](setting.precision, folder / peer))
    _decode(warm)
    ready.wait()


def _decode(jobs: list[Job]) -> None:
    _loaded[0](jobs)


def _batches(jobs: list[Job], budget: int) -> list[list[Job]]:
    """Prompts of one length, the longest first."""
    budget = min(budget, sum(len(job.ids) for job in jobs) // usable_cores() + 1)
    batches = batch_by_tokens([len(job.ids) for job in jobs], budget)
    return [[jobs[index] for index in batch] for batch in batches][::-1]


def _ctranslate2(precision: str, folder: Path) -> Decode:
    import ctranslate2

    if not folder.exists():
        ctranslate2.converters.TransformersConverter(PEER_MODEL).convert(
            folder, quantization="int8"
        )
    translator = ctranslate2.Translator(str(folder), compute_type=precision, intra_threads=1)

    def decode(jobs: list[Job]) -> None:
        steps = _mean_answer(jobs)
        prompts = [job.tokens for job in jobs]
        translator.translate_batch(
            prompts, beam_size=1, min_decoding_length=steps, max_decoding_length=steps
        )

    return decode


def _optimum(precision: str, folder: Path) -> Decode:
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic
    from optimum.onnxruntime import ORTModelForSeq2SeqLM

    floats, model = folder / "fp32", folder / precision
    if not floats.exists():
        exported = ORTModelForSeq2SeqLM.from_pretrained(PEER_MODEL, export=True, use_merged=False)
        exported.save_pretrained(floats)
    if not model.exists():
        model.mkdir()
        for file in floats.iterdir():
            if file.suffix == ".onnx":
                quantize_dynamic(file, model / file.name)
            else:
                (model / file.name).write_bytes(file.read_bytes())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return _generating(
        ORTModelForSeq2SeqLM.from_pretrained(model, session_options=options, use_io_binding=False)
    )


def _pytorch(precision: str, folder: Path) -> Decode:
    from transformers import AutoModelForSeq2SeqLM

    return _generating(AutoModelForSeq2SeqLM.from_pretrained(PEER_MODEL, dtype=precision))


def _generating(model: Any) -> Decode:
    import torch

    @torch.inference_mode()
    def decode(jobs: list[Job]) -> None:
        rows = [torch.tensor(job.ids) for job in jobs]
        ids, steps = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True), _mean_answer(jobs)
        mask = (ids != 0).long()
        model.generate(
            input_ids=ids, attention_mask=mask, min_new_tokens=steps, max_new_tokens=steps
        )

    return decode


def _mean_answer(jobs: list[Job]) -> int:
    """Every row decodes this many tokens: the true total, with no row left to finish alone."""
    return round(sum(job.answer_tokens for job in jobs) / len(jobs))


_LOADERS = {"CTranslate2": _ctranslate2, "Optimum": _optimum, "PyTorch": _pytorch}
