"""Every use of Scrapy's private parts. tests/test_internals.py fails when an upgrade moves one."""

from crawler.internals.downloader import leave_pacing_to_us, use_bundled_suffix_list
from crawler.internals.engine import around_crawl, before_close, observe, wake
from crawler.internals.launch import command_name, spider_arguments
from crawler.internals.shortcuts import take_shortcuts
from crawler.internals.shutdown import ignore_signal_echo

__all__ = [
    "around_crawl",
    "before_close",
    "command_name",
    "ignore_signal_echo",
    "leave_pacing_to_us",
    "observe",
    "spider_arguments",
    "take_shortcuts",
    "use_bundled_suffix_list",
    "wake",
]
