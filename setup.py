"""Hand the requirements and keywords in settings.ini to setuptools."""

from configparser import ConfigParser

from setuptools import setup

settings = ConfigParser()
settings.read("settings.ini", encoding="utf-8")


def listed(section: str, key: str) -> list[str]:
    return settings[section][key].strip().splitlines()


setup(
    keywords=listed("DEFAULT", "keywords"),
    install_requires=listed("DEFAULT", "requirements"),
    extras_require={name: listed("extras", name) for name in settings["extras"] if name not in settings.defaults()},
)
