"""The command line's root. It loads a command's module only when that command is used."""

from importlib import import_module

import click

from insightnet.errors import InsightNetError

COMMANDS: dict[str, tuple[str | None, str]] = {
    "demo": (
        "streams.commands.demo",
        "Run reviews through a broker and a worker, and show results",
    ),
    "analyze": ("insightnet.cli.analyze", "Find the insights in a file of reviews, with no broker"),
    "suggestions": ("insightnet.cli.suggestions", "Rank each product's requests, like with like"),
    "convert": ("insightnet.cli.convert", "Write any file or page of reviews as JSON Lines"),
    "worker": ("streams.commands.worker", "Turn a topic of reviews into insights and counts"),
    "observer": ("streams.commands.observer", "Serve the site that compares products"),
    "publish": ("streams.commands.publish", "Send the reviews of a file or page to Kafka"),
    "tail": ("streams.commands.tail", "Print a topic's records"),
    "replay": ("streams.commands.replay", "Send dead letters to their topics again"),
    "reprocess": ("streams.commands.reprocess", "Score past reviews again with another model"),
    "contract": ("streams.commands.contract", "Write the topics' JSON Schemas and AsyncAPI file"),
    "evaluate": ("insightnet.cli.evaluate", "Score a model on labelled reviews"),
    "bench": ("streams.commands.bench", "Measure this machine's speed, to size a deployment"),
    "taxonomy": ("export.commands.taxonomy", "Build, check and grow your own topics"),
    "label": ("insightnet.cli.label", "Make training data from raw reviews, with SegmentNet"),
    "train": ("export.commands.train", "Fine-tune the T5 on labelled reviews"),
    "train-languages": ("export.commands.train_languages", "Train the heads for other languages"),
    "train-detector": (
        "export.commands.train_detector",
        "Train a complaint or suggestion detector",
    ),
    "export": ("export.commands.export", "Turn a checkpoint into an int8 ONNX bundle"),
    "export-encoder": ("export.commands.export_encoder", "Turn a sentence encoder into ONNX"),
    "model": (None, "Fetch, compare, roll out and roll back models"),
    "model fetch": ("insightnet.cli.fetch", "Download models ahead of their first use"),
    "model diff": ("insightnet.cli.diff", "Show what another model would change"),
    "model rollout": ("streams.commands.rollout", "Switch running workers to a bundle"),
    "model rollback": ("streams.commands.rollout", "Switch them back to the one before"),
    "model status": ("streams.commands.rollout", "Show the rollouts"),
}
"""Each command's module, in which it is named as its last word. A group has none."""


class _LazyCommands(click.Group):
    prefix = ""

    def list_commands(self, ctx: click.Context) -> list[str]:
        inside = (
            name.removeprefix(self.prefix) for name in COMMANDS if name.startswith(self.prefix)
        )
        return [name for name in inside if " " not in name]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if self.prefix + cmd_name not in COMMANDS:
            return None
        module, summary = COMMANDS[self.prefix + cmd_name]
        if module is None:
            group = _LazyCommands(cmd_name, help=f"{summary}.")
            group.prefix = f"{cmd_name} "
            return group
        attribute = cmd_name.rpartition(" ")[2].replace("-", "_")
        command: click.Command = getattr(import_module(module), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = self.list_commands(ctx)
        with formatter.section("Commands"):
            formatter.write_dl([(name, COMMANDS[self.prefix + name][1]) for name in names])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click exits quietly when the reader has gone.
        except (InsightNetError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_LazyCommands, context_settings={"max_content_width": 100})
@click.version_option(package_name="insightnet")
def main() -> None:
    """Structured insights and exact counts from customer reviews.

    Every option is also an environment variable: --broker is INSIGHTNET_BROKER.
    """
