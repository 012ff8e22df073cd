"""From the eye to a colour, for a tile of pixels or on a GPU for one. Nothing here allocates or keeps state."""

from hewer._jit.compiler import Bytes, Words, inline
from hewer._jit.simd import Whole, anywhere, but, only, where
from hewer.core.blocks import AIR
from hewer.core.geometry import MISS
from hewer.world.render.blending import added, finish, lay
from hewer.world.render.colours import ALL
from hewer.world.render.first_stop import BEYOND, first_stop
from hewer.world.render.near_faces import Near
from hewer.world.render.open_space import Stretch, all_sky, land_from, reach_of
from hewer.world.render.rays import cast, is_wall, key_of
from hewer.world.render.scene import Scene
from hewer.world.render.see_through import see_through, wall_hit
from hewer.world.render.sky import sky_colour
from hewer.world.render.surfaces import face, figures


@inline
def shade(
    scene: Scene,
    near: Near,
    pool: Bytes,
    lit: Bytes,
    atlas: Words,
    pixels: tuple[Whole, Whole],
    known: tuple[Whole, Stretch],
    crowd: int,
) -> Whole:
    """The colours of some pixels. `known` is their tags and their stretch, and `crowd` their `entities.candidates`."""
    camera = scene.camera
    rays = cast(camera, pixels[0], pixels[1])
    if all_sky(scene.land, rays, known[1]) and not crowd:
        return sky_colour(scene.sky, camera, atlas, rays[0], ALL)
    stop = first_stop(camera, scene.land, near, pool, rays, known, scene.sky.fog_end)
    stopped = stop[0] < BEYOND
    walled = stopped & is_wall(camera, stop[2])
    hit = wall_hit(scene, stop, walled)

    zero = 0 * pixels[0]
    entity = zero + MISS
    colour = zero
    if crowd:
        entity, colour = figures(scene, atlas, crowd, rays[0], hit[0])

    # On through whatever is no wall, which lays its own colours over those behind.
    blend = zero, zero, zero + ALL, zero
    wet = zero + MISS
    veiled = camera.fluid != AIR
    if veiled:
        blend = added(blend, scene.murk, ALL // 4)
        wet = 0 * entity
    going = but(stopped, walled)
    if anywhere(going):
        veiled = True
        clear = key_of(land_from(rays, known[1]))
        limit = key_of(min(min(reach_of(scene.land, rays, known[1]), scene.sky.fog_end), entity))
        stop, behind, blend, wet = see_through(
            scene, pool, lit, atlas, rays, stop, (clear, limit), (blend, wet, entity), going
        )
        hit = where(going, behind[0], hit[0]), behind[1], behind[2], behind[3], behind[4]

    # Every ray has now ended, so all the tile's solid faces are painted at once.
    solid = hit[0] < entity
    if anywhere(solid):
        colour = where(solid, face(scene, lit, atlas, rays, hit, solid), colour)
    distance = min(hit[0], entity)
    if not (veiled or anywhere(distance > scene.sky.fog_start)):
        return colour
    if anywhere(distance < MISS):
        blend = lay(scene, lit, blend, colour, only(distance < MISS, ALL), (distance, hit[4]), wet)
    distant = reach_of(scene.land, rays, known[1]) >= scene.sky.fog_end
    return finish(scene, lit, atlas, rays[0], blend, (hit[4], distant), wet)
