class Namer:
    def __init__(self, separator):
        self.separator = separator

    def __call__(self, *words):
        return self.separator.join(word.upper().replace(" ", self.separator) for word in words)


def label(*words):
    return Namer("_")(*words)
