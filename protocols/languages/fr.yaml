participant:
  title: Étude des mouvements du regard
  consent: >-
    Cette étude enregistre où vous regardez sur l’écran. Vous pouvez arrêter à tout moment.
  agree: Oui, j’accepte de participer
  decline: Non, je refuse
  agree_key: "o"
  decline_key: "n"
  page_number: "{title} ({number}/{total})"
  next_page: Page suivante
  back: Retour
  go_on: Continuer
  confirm: Valider
  space_cap: Espace
  enter_cap: Entrée
  backspace_cap: Retour arrière
  escape_cap: Échap
  ctrl_cap: Ctrl
  wait: Un instant, s’il vous plaît
  recording_gaze: Enregistrement du regard
  recording_simulated: Enregistrement d’un regard simulé
  recording_mouse: Enregistrement de la souris
  guide_title: Installez-vous confortablement
  guide: Placez vos deux yeux dans le cercle, puis ne bougez plus.
  guide_start: Démarrer, puis suivre le point des yeux
  no_eyes: Aucun œil détecté
  one_eye: Un seul œil détecté
  move_closer: Rapprochez-vous
  move_back: Reculez
  move_left: Décalez-vous à gauche
  move_right: Décalez-vous à droite
  sit_higher: Asseyez-vous plus haut
  sit_lower: Asseyez-vous plus bas
  well_placed: La position est bonne
  distance: "Vous êtes à {now_cm} cm\_; visez {wanted_cm} cm"
  instructions_title: Consignes
  instructions: Veuillez regarder les images.
  begin: Commencer
  practice_title: Entraînement
  practice: Les prochains essais servent à vous entraîner. Ils ne comptent pas.
  practice_over_title: Fin de l’entraînement
  practice_over: À partir de maintenant, les essais comptent.
  break_title: Faites une pause
  break: >-
    Vous avez terminé {done} essais sur {total}. Reposez vos yeux, et continuez quand vous le
    souhaitez.
  correct: Bonne réponse
  wrong: Mauvaise réponse
  too_slow: Trop lent
  rating_hint: Appuyez sur un chiffre ou cliquez dessus
  click_hint: Cliquez sur un nombre
  line_hint: Cliquez sur la ligne
  typing_hint: Saisissez votre réponse
  closing_title: C’est presque fini
  closing: Veuillez suivre le point des yeux une dernière fois.
  debrief_title: Fin
  debrief: C’est terminé. Merci de votre participation.
  close: Fermer
operator:
  stop: Arrêter
  stop_title: "Arrêter maintenant\_?"
  stop_kept: Tout ce qui a été enregistré est conservé, et la séance pourra reprendre plus tard.
  stop_unrecorded: Aucun enregistrement n’est en cours.
  stop_unsaved: Les fenêtres se ferment, et le terminal attend qu’il y ait de la place sur le disque.
  recalibrate: Recalibrer
  recalibrate_and_go_on: Recalibrer et continuer
  recalibrate_next: Recalibrer ensuite
  cancel_recalibration: Ne pas recalibrer
  try_again: Réessayer
  entry: "{label}\_:  {typed}"
  count_title: "Combien\_?"
  count_prompt: Le nombre pour l’image {number}.
  count: Nombre
  no_answer: Pas de réponse
  drift_title: Le regard a dérivé
  drift: >-
    Sur les {crosses} dernières croix, l’écart dépassait {limit_deg}°, et il était de {drift_deg}°
    sur la dernière. Soit la personne a bougé, soit elle ne regarde pas la croix.
  gaze_wait_title: Le regard n’est pas arrivé
  gaze_wait: >-
    Il ne s’est pas posé au bon endroit depuis {timeout_s} s. Soit la personne regarde ailleurs,
    soit la calibration n’est plus juste.
  tracker_title: L’oculomètre ne fonctionne pas
  tracker: "Tout ce qui a été enregistré est conservé. Vérifiez le câble, puis reconnectez
    l’appareil. La séance reprendra après une nouvelle calibration.\n\nMessage technique\_: {detail}"
  connect_again: Reconnecter
  silence_title: L’oculomètre n’envoie pas de données
  silence: |-
    Il ne détecte peut-être pas les yeux.
    La séance reprendra dès que la personne fera face à l’écran.
  reconnect: Reconnecter l’oculomètre
  rate_title: L’oculomètre fonctionne à {rate_hz} Hz
  rate: >-
    Il ne revient pas aux {wanted_hz} Hz du protocole. Si vous continuez, l’enregistrement indiquera
    la fréquence réelle.
  disk_title: L’enregistrement ne peut pas être sauvegardé
  disk: "Rien n’est perdu pour l’instant. Libérez de la place, puis continuez. Pour accéder au
    bureau, arrêtez\_: le terminal attendra qu’il y ait de la place.\n\nMessage technique\_: {detail}"
  review_good: "Calibration\_: bonne"
  review_poor: "Calibration\_: hors limites"
  review_failed: "Calibration\_: échec"
  attempt: Tentative {number} sur {total}, {eyes}
  both_eyes: les deux yeux
  left_only: œil gauche seul
  right_only: œil droit seul
  left_eye: œil gauche
  right_eye: œil droit
  left: gauche
  right: droit
  within_limits: toutes les moyennes respectent les limites du protocole
  not_computed: l’oculomètre n’a pas pu calculer de calibration
  cut_short: la validation a été interrompue
  unchanged: l’oculomètre a gardé sa calibration précédente
  no_data: aucune donnée au point de calibration {points}
  eye_not_seen: "{eye} non détecté au point de validation {points}"
  eye_off: "{eye} décalé de {off} au point de validation {point}"
  eye_past_limit: "{eye}\_: {measure} {value}"
  validation_mark: V{number}
  validation_point: Point de validation, rayon de {limit_deg}°
  calibration_point: Point de calibration
  accuracy_deg: écart
  rms_s2s_deg: RMS-S2S
  std_deg: ET
  loss_percent: perte
  mean: Moy.
  limit: Limite
  accept: Accepter
  accept_with_reason: Accepter avec un motif
  reason: Motif
  redo_all: Tout refaire
  redo_points: Refaire des points
  points_to_redo: Points à refaire (de 1 à {total}, séparés par des espaces)
  validate_again: Revalider
  choose_eyes: Choisir les yeux
  return_to_attempt: Revenir à cette tentative
  browse_attempts: Parcourir les tentatives
