participant:
  title: Studie zu Blickbewegungen
  consent: >-
    In dieser Studie wird aufgezeichnet, wohin Sie auf dem Bildschirm schauen. Sie können jederzeit
    aufhören.
  agree: Ja, ich nehme teil
  decline: Nein, ich nehme nicht teil
  agree_key: "j"
  decline_key: "n"
  page_number: "{title} ({number}/{total})"
  next_page: Nächste Seite
  back: Zurück
  go_on: Weiter
  confirm: Bestätigen
  space_cap: Leertaste
  enter_cap: Eingabetaste
  backspace_cap: Rücktaste
  escape_cap: Esc
  ctrl_cap: Strg
  wait: Einen Augenblick, bitte
  recording_gaze: Der Blick wird aufgezeichnet
  recording_simulated: Ein simulierter Blick wird aufgezeichnet
  recording_mouse: Die Maus wird aufgezeichnet
  guide_title: Setzen Sie sich bequem hin
  guide: Bringen Sie beide Augen in den Kreis und halten Sie dann still.
  guide_start: Starten, dann dem Punkt mit den Augen folgen
  no_eyes: Keine Augen erkannt
  one_eye: Nur ein Auge erkannt
  move_closer: Etwas näher heran
  move_back: Etwas weiter zurück
  move_left: Etwas nach links
  move_right: Etwas nach rechts
  sit_higher: Etwas höher sitzen
  sit_lower: Etwas tiefer sitzen
  well_placed: So sitzen Sie richtig
  distance: "Abstand: {now_cm} cm, ideal sind {wanted_cm} cm"
  instructions_title: Anleitung
  instructions: Bitte betrachten Sie die Bilder.
  begin: Beginnen
  practice_title: Übung
  practice: Die nächsten Durchgänge dienen zum Üben. Sie werden nicht gewertet.
  practice_over_title: Ende der Übung
  practice_over: Ab jetzt werden die Durchgänge gewertet.
  break_title: Zeit für eine Pause
  break: >-
    Sie haben {done} von {total} Durchgängen geschafft. Entspannen Sie Ihre Augen und machen Sie
    weiter, wenn Sie bereit sind.
  correct: Richtig
  wrong: Falsch
  too_slow: Zu langsam
  rating_hint: Drücken Sie eine Zahl oder klicken Sie darauf
  click_hint: Klicken Sie auf eine Zahl
  line_hint: Klicken Sie auf die Linie
  typing_hint: Geben Sie Ihre Antwort ein
  closing_title: Fast geschafft
  closing: Bitte folgen Sie dem Punkt noch einmal mit den Augen.
  debrief_title: Ende
  debrief: Damit sind Sie fertig. Vielen Dank!
  close: Schließen
operator:
  stop: Abbrechen
  stop_title: Jetzt abbrechen?
  stop_kept: Alles Aufgezeichnete bleibt erhalten, und die Sitzung lässt sich später fortsetzen.
  stop_unrecorded: Es wird nichts aufgezeichnet.
  stop_unsaved: Die Fenster schließen sich, und das Terminal wartet, bis Speicherplatz frei ist.
  recalibrate: Neu kalibrieren
  recalibrate_and_go_on: Neu kalibrieren und weiter
  recalibrate_next: Danach neu kalibrieren
  cancel_recalibration: Doch nicht neu kalibrieren
  try_again: Erneut versuchen
  entry: "{label}:  {typed}"
  count_title: Wie viele?
  count_prompt: Die Anzahl für Bild {number}.
  count: Anzahl
  no_answer: Keine Antwort
  drift_title: Der Blick weicht ab
  drift: >-
    Bei den letzten {crosses} Kreuzen lag er mehr als {limit_deg}° daneben, zuletzt {drift_deg}°.
    Entweder hat sich die Versuchsperson bewegt, oder sie schaut nicht auf das Kreuz.
  gaze_wait_title: Der Blick ist nicht angekommen
  gaze_wait: >-
    Er hat seit {timeout_s} s nicht an der richtigen Stelle geruht. Entweder schaut die
    Versuchsperson woandershin, oder die Kalibrierung stimmt nicht mehr.
  tracker_title: Der Eyetracker funktioniert nicht
  tracker: |-
    Alles Aufgezeichnete bleibt erhalten. Prüfen Sie das Kabel und verbinden Sie das Gerät neu. Nach einer neuen Kalibrierung geht die Sitzung weiter.

    Technische Meldung: {detail}
  connect_again: Neu verbinden
  silence_title: Der Eyetracker sendet keine Daten
  silence: |-
    Vielleicht erkennt er keine Augen.
    Die Sitzung geht weiter, sobald die Versuchsperson zum Bildschirm schaut.
  reconnect: Eyetracker neu verbinden
  rate_title: Der Eyetracker läuft mit {rate_hz} Hz
  rate: >-
    Er lässt sich nicht auf die {wanted_hz} Hz des Protokolls zurückstellen. Wenn Sie fortfahren,
    wird die tatsächliche Abtastrate vermerkt.
  disk_title: Die Aufzeichnung lässt sich nicht speichern
  disk: |-
    Bisher ist nichts verloren. Schaffen Sie Speicherplatz und fahren Sie dann fort. Um zum Desktop zu gelangen, brechen Sie ab: Das Terminal wartet dann, bis Platz frei ist.

    Technische Meldung: {detail}
  review_good: "Kalibrierung: gut"
  review_poor: "Kalibrierung: zu ungenau"
  review_failed: "Kalibrierung: fehlgeschlagen"
  attempt: Versuch {number} von {total}, {eyes}
  both_eyes: beide Augen
  left_only: nur linkes Auge
  right_only: nur rechtes Auge
  left_eye: linkes Auge
  right_eye: rechtes Auge
  left: links
  right: rechts
  within_limits: alle Mittelwerte liegen innerhalb der Grenzen des Protokolls
  not_computed: der Eyetracker konnte keine Kalibrierung berechnen
  cut_short: die Validierung wurde unterbrochen
  unchanged: der Eyetracker verwendet noch die vorige Kalibrierung
  no_data: keine Daten an Kalibrierpunkt {points}
  eye_not_seen: "{eye} an Validierungspunkt {points} nicht erkannt"
  eye_off: "{eye} an Validierungspunkt {point} um {off} daneben"
  eye_past_limit: "{eye}: {measure} {value}"
  validation_mark: V{number}
  validation_point: Validierungspunkt mit {limit_deg}° Umkreis
  calibration_point: Kalibrierpunkt
  accuracy_deg: Abweichung
  rms_s2s_deg: RMS-S2S
  std_deg: SD
  loss_percent: Verlust
  mean: Mittel
  limit: Grenze
  accept: Übernehmen
  accept_with_reason: Mit Begründung übernehmen
  reason: Begründung
  redo_all: Alles wiederholen
  redo_points: Punkte wiederholen
  points_to_redo: Zu wiederholende Punkte (1 bis {total}, mit Leerzeichen)
  validate_again: Erneut validieren
  choose_eyes: Augen wählen
  return_to_attempt: Zu diesem Versuch zurück
  browse_attempts: Versuche durchblättern
