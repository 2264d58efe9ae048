for (const audio of document.querySelectorAll("audio")) {
  const report = audio.closest("article");
  const lanes = report.querySelector(".lanes");
  const playhead = lanes.querySelector(".playhead");
  const seconds = Number(lanes.dataset.seconds);
  const turns = report.querySelectorAll(".transcript button");

  const playFrom = (time) => {
    audio.currentTime = Math.max(0, time);
    audio.play();
  };
  const follow = () => {
    const now = audio.currentTime;
    const left = (now / seconds) * lanes.offsetWidth;
    const view = lanes.parentElement;
    playhead.hidden = false;
    playhead.style.left = `${left}px`;
    if (left < view.scrollLeft || left > view.scrollLeft + view.clientWidth) view.scrollLeft = left - 20;
    for (const turn of turns) turn.classList.toggle("playing", turn.dataset.start <= now && now < turn.dataset.end);
  };
  const animate = () => {
    follow();
    if (!audio.paused) requestAnimationFrame(animate);
  };

  audio.onplay = animate;
  audio.onseeked = follow;
  lanes.onclick = (click) => playFrom(((click.clientX - lanes.getBoundingClientRect().left) / lanes.offsetWidth) * seconds);
  for (const button of report.querySelectorAll("button")) button.onclick = () => playFrom(Number(button.dataset.start));
}
