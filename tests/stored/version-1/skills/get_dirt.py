def get_dirt(n=1):
    while k := short("dirt", n):
        collect("dirt", k)
