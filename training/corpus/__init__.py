"""From the files and iterables that people have to a vocabulary and a stream of word ids."""
