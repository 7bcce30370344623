"""Opens a RocksDB whose memory is bounded."""

from pathlib import Path
from typing import Any

from rocksdict import BlockBasedIndexType, BlockBasedOptions, Cache, Options, Rdict

_SHARED_CACHE = Cache(32 * 2**20)
_WRITE_BUFFER_BYTES = 4 * 2**20


def open_rocks(folder: Path) -> Any:
    return Rdict(str(folder), _options())


def _options() -> Options:
    """Memory is two write buffers for each partition, and one cache for all, indexes included."""
    table = BlockBasedOptions()
    table.set_block_cache(_SHARED_CACHE)
    table.set_cache_index_and_filter_blocks(True)
    # In small parts, or each miss in the cache would load a whole file's index or filter.
    table.set_index_type(BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_pin_top_level_index_and_filter(True)
    table.set_pin_l0_filter_and_index_blocks_in_cache(True)
    table.set_bloom_filter(10, block_based=False)
    options = Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    options.set_write_buffer_size(_WRITE_BUFFER_BYTES)
    options.set_max_write_buffer_number(2)
    options.set_target_file_size_base(4 * _WRITE_BUFFER_BYTES)
    options.set_max_open_files(64)
    options.set_keep_log_file_num(2)
    return options
