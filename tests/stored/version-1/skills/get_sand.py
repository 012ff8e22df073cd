def get_sand(n=1):
    while k := short("sand", n):
        collect("sand", k)
