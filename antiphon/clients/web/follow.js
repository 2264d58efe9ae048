// Keeps the newest end of a scrolling box in view, unless the person has scrolled back.

const NEAR_PX = 12;

/** Returns the function to call after each change to the box's content. */
export function follower(box, direction) {
  const [position, whole, shown] =
    direction === "down" ? ["scrollTop", "scrollHeight", "clientHeight"] : ["scrollLeft", "scrollWidth", "clientWidth"];
  let [following, last] = [true, 0];
  const look = () => {
    following = box[whole] - box[position] - box[shown] < NEAR_PX || (following && box[position] >= last);
    last = box[position];
  };
  const follow = () => {
    look();
    if (following) box[position] = box[whole];
    last = box[position];
  };
  box.addEventListener("scroll", look);
  new ResizeObserver(follow).observe(box);
  return follow;
}
