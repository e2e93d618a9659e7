#!py


def run():
    return 1 / 0
