"""The command line's root. It loads a command's module only when that command is used."""

from importlib import import_module

import click

from insightnet.errors import InsightNetError

COMMANDS = {
    "demo": (
        "streams.commands.demo",
        "Run reviews through a broker and a worker, and show results",
    ),
    "analyze": ("insightnet.cli.analyze", "Find the insights in a file of reviews, with no broker"),
    "convert": ("insightnet.cli.convert", "Write any file or page of reviews as JSON Lines"),
    "worker": ("streams.commands.worker", "Turn a topic of reviews into insights and counts"),
    "publish": ("streams.commands.publish", "Send the reviews of a file or page to Kafka"),
    "tail": ("streams.commands.tail", "Print a topic's records"),
    "replay": ("streams.commands.replay", "Send dead letters to their topics again"),
    "reprocess": ("streams.commands.reprocess", "Score past reviews again with another model"),
    "contract": (
        "streams.commands.contract",
        "Write the topics' JSON Schemas and AsyncAPI document",
    ),
    "evaluate": ("insightnet.cli.evaluate", "Score a model on labelled reviews"),
    "bench": ("streams.commands.bench", "Measure this machine's speed, to size a deployment"),
    "label": ("insightnet.cli.label", "Make training data from raw reviews, with SegmentNet"),
    "train": ("export.commands.train", "Fine-tune flan-t5 on labelled reviews"),
    "export": ("export.commands.export", "Turn a checkpoint into an int8 ONNX bundle"),
}


class _LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(COMMANDS[cmd_name][0]), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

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
